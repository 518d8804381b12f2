# Food with death on three sides.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 20}
      rotations: [90]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 19, y: 0, z: 20}
      - !Vector3 {x: 24, y: 0, z: 26}
      - !Vector3 {x: 24, y: 0, z: 14}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 2, y: 0, z: 14}
      - !Vector3 {x: 8, y: 0, z: 2}
      - !Vector3 {x: 8, y: 0, z: 2}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 24, y: 0, z: 20}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
