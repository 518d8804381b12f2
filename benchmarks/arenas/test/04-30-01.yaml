# Food between patches of death.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 2}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 8, y: 0, z: 13}
      - !Vector3 {x: 8, y: 0, z: 27}
      - !Vector3 {x: 20, y: 0, z: 13}
      - !Vector3 {x: 20, y: 0, z: 27}
      - !Vector3 {x: 32, y: 0, z: 13}
      - !Vector3 {x: 32, y: 0, z: 27}
      rotations: [45, 45, 45, 45, 45, 45]
      sizes:
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
      - !Vector3 {x: 5, y: 0, z: 5}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 14, y: 0, z: 20}
      - !Vector3 {x: 26, y: 0, z: 20}
      - !Vector3 {x: 14, y: 0, z: 35}
      - !Vector3 {x: 26, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
