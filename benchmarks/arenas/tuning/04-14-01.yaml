# A hot strip and a deadly one, each with a way round.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0.2
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 36, y: 0, z: 20}
      rotations: [270]
    - !Item
      name: HotZone
      positions:
      - !Vector3 {x: 27, y: 0, z: 24}
      rotations: [0]
      sizes:
      - !Vector3 {x: 6, y: 0, z: 31.9}
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 13, y: 0, z: 15}
      rotations: [0]
      sizes:
      - !Vector3 {x: 3, y: 0, z: 29.9}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 4, y: 0, z: 8}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
