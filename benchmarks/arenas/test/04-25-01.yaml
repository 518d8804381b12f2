# Two strips of death make an S.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 34, y: 0, z: 4}
      rotations: [270]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 24, y: 0, z: 13}
      - !Vector3 {x: 16, y: 0, z: 27}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 31.9, y: 0, z: 3}
      - !Vector3 {x: 31.9, y: 0, z: 3}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 6, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
